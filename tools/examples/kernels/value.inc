// What fill.s stores.
.set VALUE, 42
