//! What the user tells the editor to tell the server. `docs/editors.md` describes each.

use serde::Deserialize;
use serde_json::Value;

/// The name under which editors keep them.
pub const SECTION: &str = "gcn";

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub target: Option<String>,
    pub arguments: Vec<String>,
    pub extra_arguments: Vec<String>,
    pub compile_commands: Option<String>,
    pub check: Option<bool>,
}

impl Settings {
    /// `None` if the value says nothing to this server, as when an editor sends the settings of others.
    pub fn read(value: &Value) -> Option<Result<Settings, String>> {
        let own = value.get(SECTION).filter(|it| !it.is_null());
        let read = own.or(value.is_object().then_some(value)).map(Settings::deserialize)?;
        let settings =
            read.map(Settings::without_blanks).map_err(|error| format!("the settings cannot be read: {error}"));
        Some(settings).filter(|it| own.is_some() || *it != Ok(Settings::default()))
    }

    /// Some editors have no other way to leave a text unset.
    fn without_blanks(self) -> Settings {
        let [target, compile_commands] = [self.target, self.compile_commands].map(|it| it.filter(|it| !it.is_empty()));
        Settings { target, compile_commands, ..self }
    }
}
