//! Renders the plans and applies of terrace.
