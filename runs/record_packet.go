package runs

import "time"

// Packet is what one package's reviewer is handed.
type Packet struct {
	Package      string         `json:"package"`
	Text         string         `json:"packet_md"`
	Patch        string         `json:"patch,omitempty"` // absent when no test is offered
	PatchDigest  string         `json:"patch_sha256,omitempty"`
	TestsInPatch []string       `json:"tests_in_patch"`
	Request      *Request       `json:"request,omitempty"` // absent when one request takes the whole patch
	VEX          string         `json:"vex,omitempty"`     // absent when there is no advisory
	VEXCounts    map[string]int `json:"vex_statements"`
	Recommended  string         `json:"recommended"`
	Counts       *PacketCounts  `json:"counts,omitempty"`
	Cites        []string       `json:"cites,omitempty"`
	Generated    time.Time      `json:"generated"`
}

// A Request is the part of a patch that fits the limit on one pull request. It may have no test.
type Request struct {
	Tests    []string `json:"tests"` // the most valuable first
	MaxLines int      `json:"max_lines"`
	Patch    []byte   `json:"-"`
}

// Requested returns the tests and the patch that a pull request offers.
func (p *Package) Requested() (tests []string, patch []byte) {
	if p.Packet != nil && p.Packet.Request != nil {
		return p.Packet.Request.Tests, p.Packet.Request.Patch
	}
	return p.Accepted(), p.Patch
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
