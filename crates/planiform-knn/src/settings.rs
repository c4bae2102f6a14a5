//! The settings that every method which starts from a search has.

/// Declares settings as `planiform_core::settings!` does, with those of a search added: `metric`, `search`, `seed` and
/// `watcher`. The method `to_search` puts those together.
#[macro_export]
macro_rules! settings_with_search {
    ($(#[$doc:meta])* pub struct $name:ident { $($fields:tt)* } $($auto:tt)*) => {
        planiform_core::settings! {
            $(#[$doc])*
            pub struct $name {
                $($fields)*
                /// What "near" means in the input.
                metric: $crate::Metric = $crate::Metric::default(),
                /// How neighbours are found.
                search: $crate::Algorithm = $crate::Algorithm::default(),
                /// With the input and these settings, it decides every byte of a map.
                seed: u64 = planiform_core::random::DEFAULT_SEED,
                /// Receives progress, and can cancel.
                watcher: planiform_core::Watcher = planiform_core::Watcher::default(),
            }
            $($auto)*
        }

        impl $name {
            /// The search that a fit starts with.
            pub fn to_search(&self) -> $crate::Search {
                let search = $crate::Search::default().metric(self.metric).algorithm(self.search);
                search.seed(self.seed).watcher(self.watcher.clone())
            }
        }
    };
}
