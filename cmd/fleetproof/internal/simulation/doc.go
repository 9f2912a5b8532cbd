// Package simulation holds only tests. They play a fleet's history night by night, write what a harness would have
// written, and compare the model that is read back with an oracle that knows what really happened.
package simulation
