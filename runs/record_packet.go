package runs

import "time"

// Packet is what one package's reviewer is handed.
type Packet struct {
	Package      string         `json:"package"`
	Text         string         `json:"packet_md"`
	Patch        string         `json:"patch,omitempty"` // absent when no test is offered
	PatchDigest  string         `json:"patch_sha256,omitempty"`
	TestsInPatch []string       `json:"tests_in_patch"`
	VEX          string         `json:"vex,omitempty"` // absent when there is no advisory
	VEXCounts    map[string]int `json:"vex_statements"`
	Recommended  string         `json:"recommended"`
	Counts       *PacketCounts  `json:"counts,omitempty"`
	Cites        []string       `json:"cites,omitempty"`
	Generated    time.Time      `json:"generated"`
}

// PacketCounts are the figures that packet.md states.
type PacketCounts struct {
	Tests     int `json:"tests"`
	Accepted  int `json:"accepted"`
	Findings  int `json:"findings"`
	Killed    int `json:"mutants_killed"`
	Valid     int `json:"mutants_valid"`
	Units     int `json:"behaviours"`
	Validated int `json:"validated"`
}

// VEX is the part of an OpenVEX document that reports read.
type VEX struct {
	Statements []VEXStatement `json:"statements"`
}

// A VEXStatement is one draft.
type VEXStatement struct {
	Vulnerability struct {
		Name    string   `json:"name"`
		Aliases []string `json:"aliases"`
	} `json:"vulnerability"`
	Status string `json:"status"`
}

// Proposal is what another harness says of its request to open a pull request.
type Proposal struct {
	Status string `json:"status"`
	Branch string `json:"branch"`
}
