//! No secret reaches a saved plan, a report, a log or a plain offer.
