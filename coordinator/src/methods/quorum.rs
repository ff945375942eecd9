//! Our own two methods: `quorum`, on all genes, and `panel`, a few genes that imitate it.

use genequorum_shared::classifier::Combine;
use genequorum_shared::settings::Settings;
use genequorum_shared::task::{Filter, QuorumSettings, SvmSettings};

use super::{Fit, History, Trainer};
use crate::pool::Stopped;

const INNER_FOLDS: usize = 5;

fn quorum_settings(settings: &Settings) -> QuorumSettings {
    QuorumSettings {
        powers: settings.quorum_powers(),
        cost: settings.quorum_cost() as f32,
        balanced: settings.balance(),
    }
}

pub(super) async fn quorum(trainer: &mut Trainer, settings: &Settings) -> Result<Fit, Stopped> {
    let kept = trainer.rank(Filter::Unranked, u32::MAX).await?;
    let history = History::after(&kept);
    if kept.genes.is_empty() {
        return Ok(Fit::without_genes(trainer, history));
    }
    let folds = trainer.inner_folds(INNER_FOLDS);
    let members = trainer.quorum(kept.genes, quorum_settings(settings), folds).await?;
    Ok(Fit::new(members, Combine::Decisions, history))
}

pub(super) async fn panel(
    trainer: &mut Trainer,
    settings: &Settings,
    svm: SvmSettings,
) -> Result<Fit, Stopped> {
    let filter = Filter::Panel { quorum: quorum_settings(settings), ridge: settings.panel_ridge() };
    let panel = trainer.rank(filter, settings.panel_genes()).await?;
    let history = History::after(&panel);
    if !trainer.is_counted() || panel.genes.is_empty() {
        return Fit::svm(trainer, panel.genes, svm, history).await;
    }
    // An assay has no counts but the panel's, so those must do as the sample's total.
    let mut assay = trainer.narrowed(panel.genes.clone());
    let kept = assay.rank(Filter::Unranked, u32::MAX).await?.genes;
    Ok(Fit { narrowed: Some(panel.genes), ..Fit::svm(&mut assay, kept, svm, history).await? })
}
