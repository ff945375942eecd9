use genequorum_shared::model::Model;
use genequorum_shared::transform::Transform;
use ndarray::array;

use super::*;
use crate::journal::tests::start;
use crate::journal::{Journal, Writer};
use crate::pool::{Pool, Stopped};
use crate::record::Arm;

struct Silent;

impl Observer for Silent {
    type Error = ();

    fn progress(&mut self, _: u64) {}

    fn arm_finished(&mut self, _: &Arm, _: &ArmResult) {}

    fn save_model(&mut self, _: &Arm, _: &Model) -> Result<(), ()> {
        Ok(())
    }

    fn wants_to_stop(&self) -> bool {
        false
    }
}

#[test]
fn a_job_that_panics_halts_the_study() {
    let (folder, start) = (tempfile::tempdir().unwrap(), start(0, 1));
    let outline = Arc::new(start.outline.clone());
    let mut writer = Writer::create(folder.path(), &start).unwrap();
    let mut ledger = Ledger::read(&Journal::with_start(folder.path(), start)).unwrap();
    // The outline has no id for the third gene, so the final model cannot be put together.
    let values = Expression::new(array![[1.0, 2.0, 3.0], [3.0, 1.0, 2.0]], Transform::None);
    let (data, pool) = ([vec![Arc::new(values)]], Pool::local());
    let halt = drive(&outline, &data, &[0], &pool, &mut ledger, &mut writer, &mut Silent);
    assert!(matches!(halt, Err(Halt::Pool(Stopped::Failed(why))) if why.contains("a fit crashed")));
}
