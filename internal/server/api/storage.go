package api

import (
	"maps"
	"slices"

	"historyd/internal/server/request"
	"historyd/internal/status"
)

// RDD is Spark's RDDStorageInfo.
type RDD struct {
	ID                  int64          `json:"id"`
	Name                string         `json:"name"`
	NumPartitions       int64          `json:"numPartitions"`
	NumCachedPartitions int            `json:"numCachedPartitions"`
	StorageLevel        string         `json:"storageLevel"`
	MemoryUsed          int64          `json:"memoryUsed"`
	DiskUsed            int64          `json:"diskUsed"`
	DataDistribution    []Distribution `json:"dataDistribution,omitempty"`
	Partitions          []Partition    `json:"partitions"`
}

// Distribution is how much of an RDD one executor holds.
type Distribution struct {
	Address                string `json:"address"`
	MemoryUsed             int64  `json:"memoryUsed"`
	MemoryRemaining        int64  `json:"memoryRemaining"`
	DiskUsed               int64  `json:"diskUsed"`
	OnHeapMemoryUsed       *int64 `json:"onHeapMemoryUsed,omitempty"`
	OffHeapMemoryUsed      *int64 `json:"offHeapMemoryUsed,omitempty"`
	OnHeapMemoryRemaining  *int64 `json:"onHeapMemoryRemaining,omitempty"`
	OffHeapMemoryRemaining *int64 `json:"offHeapMemoryRemaining,omitempty"`
}

// Partition is a cached block.
type Partition struct {
	BlockName    string   `json:"blockName"`
	StorageLevel string   `json:"storageLevel"`
	MemoryUsed   int64    `json:"memoryUsed"`
	DiskUsed     int64    `json:"diskUsed"`
	Executors    []string `json:"executors"`
}

func rddOf(r *request.Request, row *status.RDD) RDD {
	rdd := RDD{
		ID: row.ID, Name: row.Name, NumPartitions: row.NumPartitions, NumCachedPartitions: len(row.Partitions),
		StorageLevel: row.Level.String(), MemoryUsed: row.MemoryUsed, DiskUsed: row.DiskUsed,
	}
	rdd.Partitions = sliceOf(row.BlockNames(), func(name string) Partition {
		p := row.Partitions[name]
		return Partition{name, levelOf(row, p).String(), p.MemoryUsed, p.DiskUsed, p.Executors}
	})
	for _, id := range slices.Sorted(maps.Keys(row.Distribution)) {
		share, e := row.Distribution[id], r.View.Executor(id)
		if e == nil {
			continue
		}
		distribution := Distribution{Address: e.Address(), MemoryUsed: share.MemoryUsed, MemoryRemaining: e.Free, DiskUsed: share.DiskUsed}
		if e.KnowsHeap {
			distribution.OnHeapMemoryUsed, distribution.OffHeapMemoryUsed = &share.OnHeapUsed, &share.OffHeapUsed
			distribution.OnHeapMemoryRemaining, distribution.OffHeapMemoryRemaining = &e.FreeOnHeap, &e.FreeOffHeap
		}
		rdd.DataDistribution = append(rdd.DataDistribution, distribution)
	}
	return rdd
}

// levelOf is how a partition is in fact kept, which may be less than its RDD asked for.
func levelOf(rdd *status.RDD, p *status.Partition) status.StorageLevel {
	inMemory := p.MemoryUsed > 0
	return status.StorageLevel{
		Disk: p.DiskUsed > 0, Memory: inMemory, OffHeap: rdd.Level.OffHeap,
		Deserialized: inMemory && rdd.Level.Deserialized, Replication: int64(len(p.Executors)),
	}
}

func rdds(r *request.Request) (List[RDD], error) {
	return listOf(r.View.RDDs(), func(row *status.RDD) RDD { return rddOf(r, row) }), nil
}

func rdd(r *request.Request) (RDD, error) {
	row := r.View.RDD(r.PathID("rdd"))
	if row == nil {
		return RDD{}, request.NotFound("no rdd found w/ id %s", r.Param("rdd"))
	}
	return rddOf(r, row), nil
}
