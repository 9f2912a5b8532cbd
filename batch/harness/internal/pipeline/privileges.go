package pipeline

import (
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

var grantsWrite = regexp.MustCompile(`^write`)

// privileges are what a job has that is worth taking.
type privileges struct {
	secrets bool
	token   string // as a gap names it; empty for one that only reads
}

// anyPrivileges are the most that a workflow can have when no other calls it.
var anyPrivileges = privileges{true, "the default token, which may write,"}

func (p privileges) String() string {
	if p.secrets {
		return "secrets"
	}
	return p.token
}

// of gives a job's privileges, which are never more than its caller's.
func (p privileges) of(workflow, job *yaml.Node) privileges {
	permissions := field(job, "permissions")
	if permissions.Kind == 0 {
		permissions = field(workflow, "permissions")
	}
	if permissions.Kind != 0 && p.token != "" {
		if p.token = ""; mentions(permissions, grantsWrite) {
			p.token = "write permission"
		}
	}
	asks := field(job, "secrets").Value == "inherit" || usesSecrets(job) || usesSecrets(field(workflow, "env"))
	p.secrets = asks && (p.secrets || field(job, "environment").Kind != 0)
	return p
}

// usesSecrets passes over the job's own token, whose permissions say what it can do.
func usesSecrets(node *yaml.Node) bool {
	for _, scalar := range scalars(node) {
		all, _ := references(scalar.Value) // a file with a bad expression is reported as unread
		if slices.ContainsFunc(all, func(r reference) bool { return r.path[0] == "secrets" && r.String() != "secrets.github_token" }) {
			return true
		}
	}
	return false
}
