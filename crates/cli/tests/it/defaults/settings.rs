//! Whatever steers the stock engine steers terrace alike, or is refused by name.
