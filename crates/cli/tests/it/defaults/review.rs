//! What the plan and the comment say is whole and true.
