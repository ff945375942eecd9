//! The names of the methods and of the protocols that evaluate them.

use crate::settings::named_enum;

named_enum! {
    pub enum Method {
        Quorum = "quorum",
        Panel = "panel",
        NmiTlbo = "nmi-tlbo",
        EfsIbpso = "efs-ibpso",
        LinearSvm = "linear-svm",
        Svm = "svm",
        Bagging = "bagging",
        Adaboost = "adaboost",
        Forest = "forest",
        NmiVote = "nmi-vote",
        Relieff = "relieff",
        Mrmr = "mrmr",
        Ibpso = "ibpso",
        RelieffIbpso = "relieff-ibpso",
        MrmrIbpso = "mrmr-ibpso",
    }
}

impl Method {
    pub const DEFAULT: &[Self] =
        &[Self::Quorum, Self::Panel, Self::NmiTlbo, Self::EfsIbpso, Self::LinearSvm];

    /// Whether the method picks genes, so that their frequencies and stability mean something.
    pub fn chooses_genes(self) -> bool {
        !matches!(self, Self::Quorum | Self::LinearSvm | Self::Svm)
    }
}

named_enum! {
    /// `honest` keeps held-out samples from every step. `paper` lets them steer the choice of
    /// genes or members, as the papers did, and is optimistic.
    pub enum Protocol { Honest = "honest", Paper = "paper" }
}
