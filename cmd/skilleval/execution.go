package main

// executionFlags say which skills may really run.
func (o *options) executionFlags() {}
