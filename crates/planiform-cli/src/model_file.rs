//! `--save-model`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use planiform::{Model, Placer, Preparation, Recipe};
use planiform_io::{Output, Staged};

use crate::options::InputOptions;
use crate::results::Claims;

#[derive(Args)]
pub(crate) struct ModelOptions {
    /// Save all that `planiform transform` needs to put new rows on this map
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    save_model: Option<PathBuf>,
}

pub(crate) struct ModelFile {
    output: Output,
    method: &'static str,
    compensate: bool,
}

impl ModelOptions {
    pub(crate) fn claim(
        &self,
        claims: &mut Claims,
        method: &'static str,
        input: &InputOptions,
    ) -> Result<Option<ModelFile>> {
        let compensate = input.spillover.unwrap_or(true);
        self.save_model
            .as_deref()
            .map(|path| Ok(ModelFile { output: claims.claim(path)?, method, compensate }))
            .transpose()
    }

    /// A model must be ready for gaps in any column.
    pub(crate) fn adapt(&self, preparation: Preparation) -> Preparation {
        if self.save_model.is_some() { preparation.gaps(planiform::Gaps::FillNowAndLater) } else { preparation }
    }
}

impl ModelFile {
    /// `feature_names` are those of the input's columns.
    pub(crate) fn stage(&self, placer: Placer, recipe: &Recipe, feature_names: Option<&[String]>) -> Result<Staged> {
        let mut model = Model::new(placer);
        (model.method, model.compensate) = (self.method.into(), self.compensate);
        (model.recipe, model.feature_names) = (Some(recipe.clone()), feature_names.map(Into::into));
        Ok(self.output.stage(|file| model.write(file))?)
    }
}
