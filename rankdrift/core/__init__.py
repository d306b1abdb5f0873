"""Pure rules that every layer shares. Imports no other layer."""
