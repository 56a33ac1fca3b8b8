//! Discovery finds live roots and no others, and `--changed` misses none.
