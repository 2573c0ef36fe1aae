package plan

import "slices"

// This file chooses among a document's readings, and says when that choice is close.

// The weights of the evidence that all structures share, fitted to model-labelled public plans.
// One point is the distance between two degrees of likelihood.
const (
	namedWorkWeight    = 1.0 // The steps are, or are under, headings like "Phase 2" and "Task 3".
	stepsHeadingWeight = 1.0 // They are in a section like "Steps" or "Implementation order".
	tickedWeight       = 0.5 // The author ticks them off. A drawn tick does not count, since prose has those too.
	seriesWeight       = 1.0 // There is more than one.
	instructionWeight  = 0.5 // Their titles give orders.
	coverageWeight     = 0.5 // They take up the document.
)

// score adds what a reading's steps look like to what its structure promises.
func (r *reading) score() float64 {
	score := float64(r.likelihood)
	score += namedWorkWeight * fraction(r.anchors, (*passage).isInNamedWork)
	score += stepsHeadingWeight * fraction(r.anchors, func(p *passage) bool { return p.role == roleSteps })
	score += instructionWeight * fraction(r.anchors, isInstruction)
	score += coverageWeight * r.share
	if slices.ContainsFunc(r.anchors, (*passage).isTickedOff) {
		score += tickedWeight
	}
	if r.steps > 1 {
		score += seriesWeight
	}
	return score
}

// clearlyBeats reports whether r leads a rival by enough to be taken without a warning. The lead
// must grow with what a mistake would lose, which is most if the rival has more text and no fewer steps.
func (r *reading) clearlyBeats(rival *reading) bool {
	const (
		minLead    = 0.5
		fullerLead = 1.5
	)
	lead := minLead + max(0, rival.share-r.share)
	if rival.share > r.share && rival.steps >= r.steps {
		lead += fullerLead
	}
	return r.score()-rival.score() >= lead
}

// isRivalOf reports whether r takes its steps from another part of the document than other does.
// A finer or coarser cut of the same part is no rival, and nor is a summary of it. Steps that are
// declared as data have no rival.
func (r *reading) isRivalOf(other *reading) bool {
	if r == other || r.likelihood == unlikely || (other.structure == byTitle && r.isOnlyCriteria()) || other.likelihood == declared {
		return false
	}
	return !r.isInside(other) && !r.groups(other) && !r.restates(other) && !other.restates(r)
}

// strongestRival returns the rival of r that has the highest score, or nil.
func (r *reading) strongestRival(readings []*reading) *reading {
	var strongest *reading
	for _, other := range readings {
		if other.isRivalOf(r) && (strongest == nil || other.score() > strongest.score()) {
			strongest = other
		}
	}
	return strongest
}

// withBestFirst moves a rival of the likeliest reading in front of it, if the rival scores higher.
func withBestFirst(ranked []*reading) []*reading {
	if len(ranked) == 0 {
		return ranked
	}
	rival := ranked[0].strongestRival(ranked)
	if rival == nil || rival.score() <= ranked[0].score() {
		return ranked
	}
	return slices.Insert(filter(ranked, func(r *reading) bool { return r != rival }), 0, rival)
}

// warnOfDoubt warns if the first reading is a guess, or if a rival scores nearly as high.
func (b *builder) warnOfDoubt(ranked []*reading) {
	best := ranked[0]
	if best.likelihood == possible {
		b.warn("Nothing in the file says where its steps are. Reading it as %s is a guess.", best.summary())
	}
	closeReadings := filter(ranked, func(r *reading) bool { return !best.clearlyBeats(r) })
	rival := best.strongestRival(closeReadings)
	if rival != nil {
		b.warn("The file can be read in two ways: as %s, or as %s.", best.summary(), rival.summary())
	}
}
