//! An approval covers all that decides what is done, is used once, and can always be used.
