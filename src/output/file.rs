//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::Context;

/// Writes `path` through a temporary file beside it, making its folder if need be. It is whole
/// even after a power cut.
pub fn write_whole(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    replace(path, contents, File::sync_data)
}

/// As [`write_whole`], without waiting for the disk: for what `report` can make again.
pub(super) fn write_derived(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    replace(path, contents, |_| Ok(()))
}

fn replace(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    settle: fn(&File) -> io::Result<()>,
) -> anyhow::Result<()> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let attempt = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        // `create_new` obeys the umask, where tempfile's own files are private.
        let temporary = tempfile::Builder::new()
            .prefix(".partial-")
            .make_in(folder, |p| File::create_new(p))?;
        let mut out = BufWriter::with_capacity(1 << 16, temporary.as_file());
        contents(&mut out)?;
        settle(out.into_inner()?)?;
        temporary.persist(path)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("inner/table.csv");
        write_whole(&path, |out| out.write_all(b"old")).unwrap();
        let failure = write_whole(&path, |out| {
            out.write_all(&[b'x'; 100_000])?;
            Err(io::Error::other("the disk is full"))
        });
        assert!(format!("{:#}", failure.unwrap_err()).ends_with("table.csv: the disk is full"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }
}
