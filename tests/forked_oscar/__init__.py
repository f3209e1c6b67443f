"""An Oscar shop that has forked two apps, as most real ones do."""
