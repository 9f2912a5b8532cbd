// Package runs is the run folder: its typed records, a reader that trusts
// nothing in it, and an atomic writer. docs/run-folder.md describes the format.
//
// Paths and field names follow ai-test-harness/run-index/v1 wherever the
// meaning is the same, so that one reader serves both formats.
package runs
