#ifndef BERTH_TESTS_BENCH_WORKLOADS_H_
#define BERTH_TESTS_BENCH_WORKLOADS_H_

#include "tests/bench/rig.h"

// Each is described at scale 1, and everything that it counts grows with the
// scale. Unless it says otherwise, a decision is an ask that is taken in and
// placed. Requests have 1,000 entries.
namespace berth::bench {

// 20,000 equal asks of two applications, on 5,000 empty nodes.
Measurement Burst(int scale);
// The same asks, each with 20 tags as pods have.
Measurement Tagged(int scale);
// 50,000 mixed asks of 2,000 applications, in 200 leaves with quotas and user
// limits, on 5,000 unequal nodes.
Measurement Tenants(int scale);
// 8,000 asks of 150 shapes with parts of GPUs, bin-packed on 1,500 nodes that
// cannot hold them all.
Measurement Packing(int scale);
// Asks for as many GPUs as 1,205 nodes like openb's have, under the default
// policy.
Measurement GpuAsks(int scale);
// 20,000 asks of 10,000 shapes, on 5,000 nodes.
Measurement Shapes(int scale);
// 50,000 asks of 10,000 sibling queues, on 5,000 nodes.
Measurement Siblings(int scale);
// 100,000 asks of one application, on 5,000 nodes.
Measurement OneApplication(int scale);
// 150,000 allocations of 1,500 applications, replayed onto 5,000 nodes.
Measurement Replay(int scale);

// Small asks, one at a time, past 5,000 that wait for 1,000 full nodes.
Measurement PastBacklog(int scale);
// 1,000 nodes are full and 20,000 asks wait. A decision is a release and the
// placement that it allows.
Measurement Churn(int scale);
// The same with room to spare, where 100 queues or their users are at a limit.
Measurement Quotas(int scale);
// 1,000 nodes are full, and 20,000 asks of five sizes and many estimates wait
// in ten leaves. A decision is one release, with all that it leads to.
Measurement Backfill(int scale);
// The same, in `fair` leaves.
Measurement FairBackfill(int scale);
// The same with room to spare, where the leaves' parent is at its maximum.
Measurement QuotaBackfill(int scale);
// 1,000 nodes are full and 40,000 asks wait. A decision is a node that joins
// and is filled, and one that leaves.
Measurement NodeTurnover(int scale);
// The same, where 100 applications are in a `fair` leaf.
Measurement FairNodeTurnover(int scale);
// The same, where the new nodes have twice the memory, so that each changes how
// shares of memory compare with shares of cores.
Measurement MixedNodeTurnover(int scale);

// 5,000 nodes, full with 100,000 allocations of 200 queues. A starved queue
// takes a third of it back; a decision is an ask that preempts and is placed.
Measurement Reclaim(int scale);
// 200 asks of as many sizes wait for a full pool, a tenth of 500 nodes. A
// decision is a task that starts and ends elsewhere.
Measurement FullPool(int scale);
// The same, but they wait for the pool's GPUs, and all nodes list ten types.
Measurement GpusAmongManyTypes(int scale);
// The same, for a type that the indexes do not summarize.
Measurement RareType(int scale);
// 40 sizes may preempt on 500 full nodes, and find no victim, while nodes go. A
// decision is one retry of one size.
Measurement SizesWithoutVictims(int scale);
// 100 asks of as many sizes each preempt, on the same nodes.
Measurement ReclaimSizes(int scale);
// A decision is the first explanation there of an application with 20 sizes.
Measurement ExplainSizes(int scale);
// 1,000 gangs of 64 are placed one by one, behind 1,000 that cannot fit, while
// other work comes and goes. A decision is a gang that is placed.
Measurement GangsBehindUnfit(int scale);
// 4,096 nodes are in blocks of 256 and racks of 16. Gangs of 64 whole nodes
// each need one block, and keep 70% of them busy. A decision is one that is
// placed, and one that ends.
Measurement GangsInBlocks(int scale);
// The same nodes are full of other work. A decision is such a gang that
// preempts and is placed.
Measurement GangsReclaimBlocks(int scale);

}  // namespace berth::bench

#endif  // BERTH_TESTS_BENCH_WORKLOADS_H_
