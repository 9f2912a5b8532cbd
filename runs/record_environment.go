package runs

// Environment is what the repository's own tests got beside their code and dependencies.
type Environment struct {
	Variables []Provided `json:"env,omitempty"`
	Services  []Provided `json:"services,omitempty"`
	Setup     []Provided `json:"setup,omitempty"` // commands, and folders of migrations
	Gaps      []Gap      `json:"gaps,omitempty"`
}

// Provided is one part of an Environment. It never holds a value or a password from the repository's files.
type Provided struct {
	Name string `json:"name"`
	// From is the file that it was inferred from, or empty if the run's settings gave it.
	From    string `json:"from,omitempty"`
	Version string `json:"version,omitempty"` // of a service
	Detail  string `json:"detail,omitempty"`
	// Missing means that the tests ran without it. A gap says why.
	Missing bool `json:"missing,omitempty"`
}
