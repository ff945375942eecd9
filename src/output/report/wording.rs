//! What the methods paragraph says of each method, and the works that it cites.

use genequorum_shared::method::Method;

/// A sentence about `method`. `{key}` stands for a setting's value, and `[Name]` cites the work
/// in [`WORKS`] whose short form starts with that name.
pub fn describe(method: Method) -> &'static str {
    match method {
        Method::Quorum => {
            "quorum blends, for each pair of classes, linear SVMs (C = {quorum.cost}) on all \
             genes, which weight each gene by the powers 0 to {quorum.powers} of its squared \
             difference in class means over its shrunken variance. Cross-validation within the \
             training samples sets the blend and places the boundary."
        }
        Method::Panel => {
            "panel picks {panel.genes} genes by forward ridge regression (penalty {panel.ridge}) \
             on the decision values of a contrast-weighted linear SVM ensemble [Paul], and trains \
             a radial-kernel SVM on them."
        }
        Method::NmiTlbo => {
            "nmi-tlbo [Chen] keeps the {nmi.genes} best genes by ReliefF [Kononenko], trains \
             {ensemble.members} radial-kernel SVMs on bootstrap samples, each on its own \
             neighbourhood mutual information reduct, and selects the voting members by \
             teaching-learning-based optimisation ({tlbo.learners} learners, {tlbo.generations} \
             generations) on their out-of-bag votes."
        }
        Method::EfsIbpso => {
            "efs-ibpso [Venkatesh] ranks genes by ReliefF [Kononenko], mRMR [Ding] and feature \
             correlation, aggregates the ranks ({efs.aggregate}), and searches a pool of at least \
             {efs.min_pool} genes by improved binary particle swarm optimisation [Chuang] with \
             {ibpso.particles} particles for {ibpso.iterations} iterations, scoring subsets by the \
             cross-validated {ibpso.fitness} of the radial-kernel SVM that is then trained."
        }
        Method::LinearSvm => "linear-svm is a linear SVM on all genes.",
        Method::Svm => "svm is a radial-kernel SVM on all genes.",
        Method::Bagging => {
            "bagging [Breiman 1996] is a vote of {ensemble.members} decision trees grown on \
             bootstrap samples."
        }
        Method::Adaboost => {
            "adaboost boosts {ensemble.members} trees of depth 3 by SAMME [Zhu], with weighted \
             resampling."
        }
        Method::Forest => "forest is a random forest [Breiman 2001] of {ensemble.members} trees.",
        Method::NmiVote => {
            "nmi-vote [Chen] is a weighted vote of {ensemble.members} radial-kernel SVMs, each \
             trained on a bootstrap sample and its own neighbourhood mutual information reduct of \
             the {nmi.genes} best genes by ReliefF [Kononenko]."
        }
        Method::Relieff => {
            "relieff trains a radial-kernel SVM on the {filter.genes} best genes by ReliefF \
             [Kononenko]."
        }
        Method::Mrmr => {
            "mrmr trains a radial-kernel SVM on the {filter.genes} best genes by mRMR [Ding]."
        }
        Method::Ibpso => {
            "ibpso searches all genes by improved binary particle swarm optimisation [Chuang] \
             with {ibpso.particles} particles for {ibpso.iterations} iterations, and trains a \
             radial-kernel SVM on the best subset."
        }
        Method::RelieffIbpso => {
            "relieff-ibpso searches the {efs.min_pool} best genes by ReliefF [Kononenko] with \
             improved binary particle swarm optimisation [Chuang], and trains a radial-kernel SVM \
             on the best subset."
        }
        Method::MrmrIbpso => {
            "mrmr-ibpso searches the {efs.min_pool} best genes by mRMR [Ding] with improved binary \
             particle swarm optimisation [Chuang], and trains a radial-kernel SVM on the best \
             subset."
        }
    }
}

/// (the short form, the reference), in alphabetical order.
#[rustfmt::skip]
pub const WORKS: &[(&str, &str)] = &[
    ("Breiman 1996", "Breiman (1996). Bagging predictors. Machine Learning 24."),
    ("Breiman 2001", "Breiman (2001). Random forests. Machine Learning 45."),
    ("Chen et al. 2015", "Chen, Xue, Hong, Cui and Zhao (2015). A hybrid ensemble method based on double disturbance for classifying microarray data."),
    ("Chuang et al. 2008", "Chuang, Chang, Tu and Yang (2008). Improved binary PSO for feature selection using gene expression data. Computational Biology and Chemistry 32."),
    ("Ding and Peng 2005", "Ding and Peng (2005). Minimum redundancy feature selection from microarray gene expression data. Journal of Bioinformatics and Computational Biology 3."),
    ("Holm 1979", "Holm (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics 6."),
    ("Kononenko 1994", "Kononenko (1994). Estimating attributes: analysis and extensions of RELIEF. European Conference on Machine Learning."),
    ("Nadeau and Bengio 2003", "Nadeau and Bengio (2003). Inference for the generalization error. Machine Learning 52."),
    ("Nogueira et al. 2018", "Nogueira, Sechidis and Brown (2018). On the stability of feature selection algorithms. Journal of Machine Learning Research 18."),
    ("Paul et al. 2008", "Paul et al. (2008). “Preconditioning” for feature selection and regression in high-dimensional problems. Annals of Statistics, 1595–1618."),
    ("Venkatesh and Anuradha 2021", "Venkatesh and Anuradha (2021), for the EFS-IBPSO method. Add its title and journal."),
    ("Zhu et al. 2009", "Zhu, Zou, Rosset and Hastie (2009). Multi-class AdaBoost. Statistics and Its Interface 2."),
];

/// `text` with its citations spelt out. Marks the works that it cites in `cited`.
pub fn cite(text: &str, cited: &mut [bool]) -> String {
    let mut text = text.to_owned();
    for ((short, _), cited) in WORKS.iter().zip(cited) {
        let first_author = short.split(' ').next().unwrap_or(short);
        for mark in [format!("[{first_author}]"), format!("[{short}]")] {
            *cited |= text.contains(&mark);
            text = text.replace(&mark, &format!("({short})"));
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use genequorum_shared::settings::Settings;

    use super::*;

    #[test]
    fn every_description_names_its_method_and_only_known_settings_and_works() {
        for &method in Method::ALL {
            let mut text = cite(describe(method), &mut [false; WORKS.len()]);
            Settings::KEYS.iter().for_each(|key| text = text.replace(&format!("{{{key}}}"), ""));
            assert!(text.starts_with(method.name()) && !text.contains(['{', '[']), "{text}");
        }
    }
}
