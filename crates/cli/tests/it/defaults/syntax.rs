//! Every file that an engine accepts gets its plan.
