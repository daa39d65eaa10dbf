"""The rules that decide. `contract` says what a policy is, and `registry` lists them."""
