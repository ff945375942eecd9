//! Every method, put together from filters, searches and classifiers. A method is handed a
//! [`Trainer`], which knows nothing of held-out samples.

pub(crate) mod ensemble;
mod quorum;
pub(crate) mod selection;
mod trainer;

use genequorum_shared::classifier::{Classifier, Combine, Kernel, Member};
use genequorum_shared::evaluation::Trace;
use genequorum_shared::method::Method;
use genequorum_shared::settings::Settings;
use genequorum_shared::task::{Filter, Ranking, SvmSettings};

use self::ensemble::{Ensemble, Members};
use self::selection::Selection;
pub(crate) use self::trainer::Trainer;
use crate::pool::Stopped;

pub(crate) enum Design {
    Ensemble(Ensemble),
    Selection(Selection),
    Quorum,
    Panel(SvmSettings),
}

impl Design {
    pub fn of(method: Method, settings: &Settings) -> Self {
        let (neighbours, form, depth) =
            (settings.neighbours(), settings.mrmr_form(), settings.mrmr_depth());
        let (relieff, mrmr) = (Filter::Relieff { neighbours }, Filter::Mrmr { form, depth });
        let efs = Filter::Ensemble { neighbours, form, depth, aggregate: settings.aggregate() };
        let (few, pool, all) = (settings.filter_genes(), settings.min_pool(), u32::MAX);
        let svm = |kernel, cost| SvmSettings { kernel, cost, balanced: settings.balance() };
        let rbf = |cost| svm(Kernel::Rbf { gamma: 0.5 }, cost);

        let ensemble = |members, tlbo| Self::Ensemble(Ensemble { members, tlbo });
        let filtered =
            |filter, keep, svm| Self::Selection(Selection { filter, keep, ibpso: false, svm });
        let searched =
            |filter, keep| Self::Selection(Selection { filter, keep, ibpso: true, svm: rbf(1.0) });
        match method {
            Method::Quorum => Self::Quorum,
            Method::Panel => Self::Panel(rbf(1.0)),
            Method::NmiTlbo => ensemble(Members::Nmi(relieff), true),
            Method::NmiVote => ensemble(Members::Nmi(relieff), false),
            Method::Bagging => ensemble(Members::Bagging, false),
            Method::Adaboost => ensemble(Members::Adaboost, false),
            Method::Forest => ensemble(Members::Forest, false),
            Method::LinearSvm => filtered(Filter::Unranked, all, svm(Kernel::Linear, 10.0)),
            Method::Svm => filtered(Filter::Unranked, all, rbf(10.0)),
            Method::Relieff => filtered(relieff, few, rbf(1.0)),
            Method::Mrmr => filtered(mrmr, few, rbf(1.0)),
            Method::EfsIbpso => searched(efs, pool),
            Method::RelieffIbpso => searched(relieff, pool),
            Method::MrmrIbpso => searched(mrmr, pool),
            Method::Ibpso => searched(Filter::Unranked, all),
        }
    }

    pub async fn fit(&self, trainer: &mut Trainer, settings: &Settings) -> Result<Fit, Stopped> {
        match self {
            Self::Ensemble(ensemble) => ensemble.fit(trainer, settings).await,
            Self::Selection(selection) => selection.fit(trainer, settings).await,
            Self::Quorum => quorum::quorum(trainer, settings).await,
            Self::Panel(svm) => quorum::panel(trainer, settings, *svm).await,
        }
    }
}

/// A classifier, and how it came about.
pub(crate) struct Fit {
    pub classifier: Classifier,
    /// If the classifier works on a narrowed dataset, the genes of that dataset.
    pub narrowed: Option<Vec<u32>>,
    pub history: History,
}

#[derive(Clone)]
pub(crate) struct History {
    pub trace: Option<Trace>,
    pub cut: Option<u32>,
    pub dropped_genes: u32,
    pub capped: u32,
}

impl History {
    fn after(ranking: &Ranking) -> Self {
        Self {
            trace: None,
            cut: ranking.cut,
            dropped_genes: ranking.dropped,
            capped: ranking.capped,
        }
    }
}

impl Fit {
    /// Adds the members' own capped problems to those in `history`.
    fn new(members: Vec<Member>, combine: Combine, mut history: History) -> Self {
        history.capped += members.iter().map(Member::capped).sum::<u32>();
        Self { classifier: Classifier { members, combine }, narrowed: None, history }
    }

    async fn svm(
        trainer: &mut Trainer,
        genes: Vec<u32>,
        svm: SvmSettings,
        history: History,
    ) -> Result<Self, Stopped> {
        if genes.is_empty() {
            return Ok(Self::without_genes(trainer, history));
        }
        Ok(Self::new(trainer.svm(genes, svm).await?, Combine::Decisions, history))
    }

    /// For training samples in which no gene varies.
    fn without_genes(trainer: &Trainer, history: History) -> Self {
        Self::new(vec![Member::largest_class(&trainer.training)], Combine::Vote, history)
    }
}
