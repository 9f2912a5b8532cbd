// Package packet is stage 6: the patch, the draft VEX statements and the text for reviewers.
package packet

import (
	"context"
	"errors"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// Run writes a packet for every package in scope.
func Run(ctx context.Context, env *stage.Env) error {
	var offers []*offer
	err := env.EachComponent(ctx, func(p *runs.Package, component adapter.Component) error {
		o := &offer{pkg: p, component: component}
		offers = append(offers, o)
		return o.write(ctx, env)
	})
	if err != nil {
		return err
	}
	requests, err := writeRequests(ctx, env, offers)
	if err != nil {
		return err
	}
	for _, p := range env.Run.Packages {
		if err := WriteVEX(env, p); err != nil {
			return err
		}
	}
	if err := writeScannerVEX(env); err != nil {
		return err
	}
	// The text is made from the folder, so it can cite only what is there.
	run, err := runs.Load(env.Dir())
	if err != nil {
		return err
	}
	for _, p := range run.Packages {
		if err := writeText(env, run, p, requests[p.Folder]); err != nil {
			return err
		}
	}
	return nil
}

func writeText(env *stage.Env, run *runs.Run, p *runs.Package, request *runs.Request) error {
	text := report.Packet(run, p)
	packet := runs.Packet{
		Package: p.Package, Text: p.Path(runs.PacketTextFile), TestsInPatch: p.Accepted(), VEXCounts: map[string]int{},
		Recommended: report.Recommendation(p).String(), Counts: new(report.PacketCounts(p)), Cites: text.Cites(), Generated: stage.Now(),
	}
	for _, draft := range p.Drafts() {
		packet.VEX = p.Path(runs.VEXFile)
		packet.VEXCounts[draft.Status]++
	}
	if p.Patch != nil {
		packet.Patch, packet.PatchDigest = p.Path(runs.PatchFile), runs.Digest(p.Patch)
		packet.Request, p.Packet = request, &packet
	}
	if tests, _ := p.Requested(); p.Patch != nil && len(tests) > 0 {
		file := p.Path(runs.PullRequestFile)
		if err := env.File(file, report.PullRequest(run, p).Markdown(file)); err != nil {
			return err
		}
	}
	return errors.Join(env.File(packet.Text, text.Markdown(packet.Text)), env.JSON(p.Path(runs.PacketFile), packet))
}
