package pages

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"historyd/internal/format"
	"historyd/internal/server/request"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// sizeColumns are what something takes in memory and on disk.
func sizeColumns[T any](sizes func(T) (memory, disk int64)) []column[T] {
	return []column[T]{
		sparseColumn("memory", "In memory", format.Size, func(row T) int64 { memory, _ := sizes(row); return memory }),
		sparseColumn("disk", "On disk", format.Size, func(row T) int64 { _, disk := sizes(row); return disk }),
	}
}

func storagePage(p *page) error {
	p.heading("Storage")
	type row = *status.RDD
	href := func(rdd row) string { return p.links.rdd(rdd.ID) }
	p.add(section("Cached RDDs", nil, newTable(p, "RDDs", "id", append([]column[row]{
		numberColumn("id", "RDD", format.Identifier, func(rdd row) int64 { return rdd.ID }).linked(href),
		textColumn("name", "Name", func(rdd row) string { return format.Line(rdd.Name, 200) }).as(mainColumn).
			linked(href),
		textColumn("level", "Storage level", func(rdd row) string { return rdd.Level.String() }),
		numberColumn(
			"partitions",
			"Cached partitions",
			format.Quantity,
			func(rdd row) int64 { return int64(len(rdd.Partitions)) },
		).shownAs(cachedPartitions),
	}, sizeColumns(func(rdd row) (int64, int64) { return rdd.MemoryUsed, rdd.DiskUsed })...)...).
		whenEmpty(p.whyNoCachedBlocks()).show(p.View.RDDs())))

	type block = *status.StreamBlock
	p.add(
		section(
			"Stream blocks",
			note("What DStream receivers hold."),
			sideTable(p, "Stream blocks", "block", append([]column[block]{
				textColumn("block", "Block", func(b block) string { return b.Name }),
				textColumn(
					"executor",
					"Executor",
					func(b block) string { return b.Executor },
				).linked(func(b block) string { return p.links.executor(b.Executor) }),
				textColumn("address", "Address", func(b block) string { return b.HostPort }),
				textColumn("level", "Storage level", func(b block) string { return b.Level.String() }),
			}, sizeColumns(func(b block) (int64, int64) { return b.MemorySize, b.DiskSize })...)...).
				showAny(p.View.StreamBlocks()),
		),
	)
	return nil
}

const logBlocksSetting = "spark.eventLog.logBlockUpdates.enabled"

func (p *page) logsBlocks() bool {
	value, _ := p.View.Baseline(logBlocksSetting)
	return strings.EqualFold(strings.TrimSpace(value), "true")
}

func (p *page) whyNoCachedBlocks() string {
	if p.logsBlocks() {
		return "The log shows no block in the cache at its last event."
	}
	why := "The log cannot tell what was cached: Spark logs cached blocks only if " + logBlocksSetting + " is true."
	if persisted := p.View.PersistedRDDs(); persisted > 0 {
		why += " Its stages used " + format.Counted(persisted, "persisted RDD") + " that it did not unpersist."
	}
	return why
}

func cachedPartitions(rdd *status.RDD) ui.Cell {
	return words(format.Count(int64(len(rdd.Partitions))) + " of " + format.Count(rdd.NumPartitions))
}

func rddPage(p *page) error {
	rdd := p.View.RDD(p.ID("id"))
	if rdd == nil {
		return request.NotFound("no rdd found w/ id %s", p.Query.Get("id"))
	}
	p.heading("RDD " + decimal(rdd.ID) + ": " + format.Line(rdd.Name, 200))
	p.add(
		ui.Facts(fact("Storage level", words(rdd.Level.String())), fact("Cached partitions", cachedPartitions(rdd)),
			figure("In memory", format.Size, rdd.MemoryUsed), figure("On disk", format.Size, rdd.DiskUsed)),
		columns(
			section("By executor", nil, sideTable(p, "Executors", "", append([]column[string]{
				textColumn("executor", "Executor", func(id string) string { return id }).shownAs(p.executorCell),
				textColumn(
					"address",
					"Address",
					func(id string) string { return cmp.Or(p.View.Executor(id), new(status.Executor)).Address() },
				),
			}, sizeColumns(func(id string) (int64, int64) { return rdd.Distribution[id].MemoryUsed, rdd.Distribution[id].DiskUsed })...)...).
				show(slices.SortedFunc(maps.Keys(rdd.Distribution), status.CompareIDs))),
			section("Partitions", nil, newTable(p, "Partitions", "", append([]column[string]{
				textColumn("block", "Block", func(name string) string { return name }),
				cellColumn(
					"Executors",
					func(name string) ui.Cell { return some(rdd.Partitions[name].Executors, shortList, p.executorCell) },
				),
			}, sizeColumns(func(name string) (int64, int64) {
				return rdd.Partitions[name].MemoryUsed, rdd.Partitions[name].DiskUsed
			})...)...).
				show(rdd.BlockNames()))))
	return nil
}
