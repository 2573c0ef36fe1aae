package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

// applySelect omits every item outside the part that Select names.
func (b *builder) applySelect() error {
	if b.Select == "" || b.selectApplied {
		return nil
	}
	var names []string
	seen := map[string]bool{"": true}
	for _, it := range b.items {
		it.groups = append(it.groups, it.Phase)
		if it.isOptional {
			it.groups = append(it.groups, "optional")
		}
		for _, name := range it.groups {
			if !seen[normalize(name)] {
				seen[normalize(name)] = true
				names = append(names, name)
			}
		}
	}
	name, err := b.matchSelect(names)
	if err != nil {
		return err
	}
	b.selectedPart = name

	isSelected := func(group string) bool { return normalize(group) == normalize(name) }
	var others []*item
	for _, it := range b.items {
		if !slices.ContainsFunc(it.groups, isSelected) {
			it.omitReason = notSelected
			others = append(others, it)
		}
	}
	if len(others) > 0 {
		b.skip(others[0].Line, "%s outside %q", contract.Count(len(others), "step"), name)
	}
	return nil
}

// matchSelect returns the name that equals Select, or else the only name that
// contains the words of Select.
func (b *builder) matchSelect(names []string) (string, error) {
	wanted := normalize(b.Select)
	var partial []string
	for _, name := range names {
		if normalize(name) == wanted {
			return name, nil
		}
		if strings.Contains(" "+normalize(name)+" ", " "+wanted+" ") {
			partial = append(partial, name)
		}
	}
	switch {
	case len(partial) == 1:
		return partial[0], nil
	case len(partial) > 1:
		return "", fault.New(fault.Usage, "%q names several parts of %s; nothing was imported", b.Select, b.Name).
			Try("--select one of %s", quoteList(partial))
	case strings.HasPrefix(wanted, "by ") && len(b.Readings) > 0:
		var readings []string
		for _, reading := range b.Readings {
			readings = append(readings, reading.Name)
		}
		return "", fault.New(fault.NotFound, "%s has no reading named %q; nothing was imported", b.Name, b.Select).
			Try("--select one of %s", quoteList(readings))
	case len(names) == 0:
		return "", fault.New(fault.Usage, "%s has no tags, epics or phases; nothing was imported", b.Name).
			Try("leave out --select")
	}
	return "", fault.New(fault.NotFound, "%s has no part named %q; nothing was imported", b.Name, b.Select).
		Try("--select one of %s", quoteList(names))
}

// quoteList lists names for a message, and only counts those after the first few.
func quoteList(names []string) string {
	const maxListed = 12
	var list []string
	for _, name := range names[:min(len(names), maxListed)] {
		list = append(list, fmt.Sprintf("%q", excerpt(name)))
	}
	if len(names) > maxListed {
		list = append(list, fmt.Sprintf("and %d more", len(names)-maxListed))
	}
	return strings.Join(list, ", ")
}
