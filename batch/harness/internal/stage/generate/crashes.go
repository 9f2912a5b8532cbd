package generate

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

func (s *searched) noteCrashes(target adapter.Target, crashes []search.Crash) {
	if target.Private || target.Obstacle.Reason != "" { // the latter may only lack its server or its files
		return
	}
	for _, crash := range crashes {
		args, _ := json.Marshal(crash.Args) // values are plain
		noted := runs.Crash{
			Symbol: target.Symbol, Kind: crash.Kind, Message: crash.Message, Reproducer: s.Call(target.Symbol, crash.Args),
			Args: args, Shape: crash.Shape, Extreme: crash.Extreme, At: s.placeOf(crash), Raised: target.Raises,
			Documented: target.MayCrash(crash.Args) && crash.Kind != runs.CrashHang,
		}
		if noted.Unfair = whyUnfair(target, crash, noted.Documented); noted.Unfair == "" {
			noted.Reach = target.Reach
		}
		s.Generated.Crashes = append(s.Generated.Crashes, noted)
	}
}

func (s *searched) placeOf(crash search.Crash) string {
	mutants, _ := s.Mutants() // the search has had them
	i := slices.IndexFunc(mutants.Blocks, func(b adapter.Block) bool { return b.Switch == crash.Block })
	if crash.Kind == runs.CrashHang && i >= 0 {
		return fmt.Sprint(mutants.Blocks[i].File, ":", mutants.Blocks[i].First)
	}
	return crash.At
}

// whyUnfair is empty for a crash that a caller can meet.
func whyUnfair(target adapter.Target, crash search.Crash, documented bool) string {
	public := target.Reach == runs.ReachPublic
	switch {
	case documented:
		return "Its documentation speaks of a crash, or its input may lack what real callers give it."
	case target.Reach == "":
		return "No route, command line, file or public function is seen to lead to its arguments."
	case crash.Deliberate && public:
		return "It checks its input, and stops on purpose."
	case crash.Extreme && public:
		return "It takes a number over 65,536, and no smaller one does the same."
	case crash.OwnFormat && public:
		return "It takes a format unlike any in the repository's tests. A caller writes its format once, and sees at once if it is wrong."
	case !public && !isPlain(&value.Type{Kind: value.Record, Fields: target.Params}, value.Value{Items: crash.Args}, 0):
		return "It takes a structure that only the application's own code builds."
	case target.Unfair != nil:
		return target.Unfair(crash)
	}
	return ""
}

// isPlain reports whether the arguments are texts, numbers and lists of them, as they come from outside.
func isPlain(t *value.Type, v value.Value, depth int) bool {
	if depth > 0 && (t.Kind == value.Record || t.Kind == value.Map) && v.Key() != t.Zero().Key() {
		return false
	}
	for i, item := range v.Items {
		if !isPlain(t.Item(v, i), item, depth+1) {
			return false
		}
	}
	return true
}
