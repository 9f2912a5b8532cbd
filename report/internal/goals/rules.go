package goals

// Rules say when each goal of All is met, for a reader of its page. docs/goals.md has the special cases.
var Rules = [...]string{
	"A patch only creates files that the run lists as tests, and no proposal records a merge by the harness.",
	"Every test in a patch was run twice on the commit, and also on the base if the run has one.",
	"A test that is cited for an advisory fails on the vulnerable version and passes on the fixed one. An advisory is called fixed only with such a test.",
	"The harness checked its own detectors, its sandbox and any model before it gathered evidence, and all those checks passed.",
	"Every sandbox had no network, no secrets and a read-only root, and was thrown away afterwards.",
	"The origin of every accepted test is recorded, and the run's signatures still verify.",
	"Every advisory in scope has a draft VEX statement, and a recorded attempt at a proof if it needs one. After a partial lookup the goal is not measured.",
	"The run has findings, and the files that they cite exist.",
	"The review packets for the repository's own code and its direct dependencies were ready within 2 hours of the start.",
	"The files that a review packet cites exist, and its counts can be computed again from the records.",
	"The repository's tests, together with the offered patch, catch at least 60% of all mutants of its own code. A mutant is a small edit that tests should notice.",
	"The CI definitions were read with all that they include, and every gap in them became a finding.",
	"Every behaviour of the code, such as a function or a route, has exactly one state. Each gap has a reason, and the counts agree.",
}
