//! Tells a driver about folders, whatever their names. Drivers split their options at spaces, and no
//! two treat quotes alike.

use std::path::{Path, PathBuf};

use polykern_core::{Result, error};

/// The links that stand for folders during a build.
#[derive(Debug, Default)]
pub(crate) struct IncludeFolders(Vec<(tempfile::TempDir, PathBuf)>);

pub(crate) fn splits_options(character: char) -> bool {
    character.is_whitespace() || matches!(character, '"' | '\'')
}

fn as_word(path: &Path) -> Option<&str> {
    path.to_str().filter(|text| !text.is_empty() && !text.contains(splits_options))
}

impl IncludeFolders {
    const LINK: &str = "folder";

    /// The option that makes the compiler look in `folder`.
    pub(crate) fn option(&mut self, folder: &Path) -> Result<String> {
        if let Some(word) = as_word(folder) {
            return Ok(format!("-I {word}"));
        }
        let name = self.stand_in(folder);
        let name = name
            .map_err(|cause| error!(Io, "cannot link to {}", folder.display()).caused_by(cause))?;
        Ok(format!("-I {name}"))
    }

    #[cfg(unix)]
    fn stand_in(&mut self, folder: &Path) -> std::io::Result<String> {
        let home = tempfile::tempdir()?;
        let link = home.path().join(Self::LINK);
        std::os::unix::fs::symlink(std::path::absolute(folder)?, &link)?;
        self.0.push((home, folder.to_owned()));
        let word = as_word(&link).map(String::from);
        word.ok_or_else(|| {
            std::io::Error::other("the temporary folder has a space in its name too")
        })
    }

    /// Links need a privilege there, and its drivers take quotes.
    #[cfg(not(unix))]
    fn stand_in(&mut self, folder: &Path) -> std::io::Result<String> {
        Ok(format!("\"{}\"", folder.display()))
    }

    /// A compiler's messages, with the folders in place of their links.
    pub(crate) fn restore(&self, messages: &str) -> String {
        self.0.iter().fold(messages.to_owned(), |text, (home, folder)| {
            text.replace(
                &*home.path().join(Self::LINK).to_string_lossy(),
                &folder.to_string_lossy(),
            )
        })
    }
}
