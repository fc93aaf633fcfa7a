package portfolio

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// gatherInstances finds a set's instances and their known values. What "files" names without a
// wildcard is no instance, and an instance is none of the files.
func (p *Portfolio) gatherInstances(g *gatherer, listed paths) error {
	if _, isSet := p.origins["instances"]; !isSet && listed.known != "" {
		return p.originOf("known").errorf("it has values for instances, and the study has none")
	} else if !isSet {
		return nil
	}
	if listed.known != "" {
		p.KnownSource, _ = g.resolve(listed.known)
		g.claimed[p.KnownSource] = true
	}
	for _, item := range listed.files {
		source, _ := g.resolve(item.node.Value)
		g.claimed[source] = true
	}
	for _, item := range listed.instances {
		source, _ := g.resolve(item.node.Value)
		delete(g.claimed, source)
	}
	g.forInstances = true
	if err := g.addAll(listed.instances); err != nil {
		return err
	}
	found := withDistinctNames(g.leftovers.withoutOutputs(slices.Collect(maps.Values(g.inputs))))
	if len(found) == 0 {
		return p.originOf("instances").errorf("at least one is required, as in 'data/*.sch'")
	}
	g.forInstances, g.inputs, g.claimed, g.visited = false, map[string]input{}, map[string]bool{}, 0
	p.addInstances(g, found)
	if listed.known == "" {
		return nil
	}
	table, err := g.findSingle(listed.known, p.originOf("known"), spec.MaxFileBytes)
	if err != nil {
		return err
	}
	return p.readKnown(table)
}

func (p *Portfolio) addInstances(g *gatherer, found []input) {
	alike := map[string]int{}
	for _, instance := range found {
		alike[path.Base(instance.name)]++
	}
	for i, instance := range found {
		name := path.Base(instance.name)
		if alike[name] > 1 {
			name = instance.name
		}
		g.claimed[instance.source], p.Sources[instance.name] = true, instance.source
		p.origins[fmt.Sprintf("instances[%d]", i)] = instance.origin
		p.Study.Spec.Instances = append(p.Study.Spec.Instances, &jackpotv1.Instance{Name: name, File: p.newFile(instance)})
	}
}

// withDistinctNames sorts files by name. Those from outside the portfolio's folder go by their base
// names, so where several are alike each gets as many of its folders as tell it apart.
func withDistinctNames(files []input) []input {
	for changed := true; changed; {
		count := map[string]int{}
		for _, file := range files {
			count[file.name]++
		}
		changed = false
		for i, file := range files {
			if above := strings.TrimSuffix(file.source, "/"+file.name); count[file.name] > 1 && above != "" && above != file.source {
				files[i].name, changed = path.Join(path.Base(above), file.name), true
			}
		}
	}
	slices.SortFunc(files, func(a, b input) int { return strings.Compare(a.name, b.name) })
	return files
}

// withoutOutputs drops the files that pulls on another instance write, as in solution: '{instance}.sol'.
func (l leftovers) withoutOutputs(instances []input) []input {
	written := map[string]bool{}
	for output := range l.perInstance {
		for _, instance := range instances {
			if name := strings.ReplaceAll(output, "{"+spec.InstancePlaceholder+"}", instance.name); name != instance.name {
				written[name] = true
			}
		}
	}
	return slices.DeleteFunc(instances, func(instance input) bool { return written[instance.name] })
}
