#include "scheduler/index/summary_tree.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace berth {
namespace {

struct Digest {
  // Few, so that many changes leave a summary as it is.
  unsigned bits = 0;
  // What a search has found of all below.
  bool marked = true;

  bool CanBeMarked() const { return !marked; }
  void Merge(const Digest& other) {
    bits |= other.bits;
    marked &= other.marked;
  }
  bool operator==(const Digest&) const = default;
};

struct Element {
  int64_t key = 0;
  TreeHook<Element, Digest> hook;
};

using Tree = SummaryTree<Element, Digest>;

bool Before(const Element& a, const Element& b) {
  return a.key != b.key ? a.key < b.key : &a < &b;
}

int HeightOf(const Element* at) { return at == nullptr ? 0 : at->hook.height; }

// Returns the bits of all below `at`.
unsigned Audit(const Element* at) {
  if (at == nullptr) return 0;
  const auto& hook = at->hook;
  const unsigned bits = hook.own.bits | Audit(hook.left) | Audit(hook.right);
  EXPECT_EQ(hook.below.bits, bits);
  EXPECT_EQ(hook.height,
            1 + std::max(HeightOf(hook.left), HeightOf(hook.right)));
  EXPECT_LE(std::abs(HeightOf(hook.left) - HeightOf(hook.right)), 1);
  return bits;
}

TEST(SummaryTreeTest, SummariesHoldHoweverManyChangesComeBetweenReads) {
  std::mt19937 random(1);
  std::vector<Element> elements(40);
  Tree tree;
  for (int step = 0; step < 20000 && !HasFailure(); ++step) {
    Element& one = elements[random() % elements.size()];
    if (random() % 4 == 0) {
      if (one.hook.linked()) tree.Erase(one);
    } else {
      if (random() % 4 != 0) one.key = static_cast<int64_t>(random() % 100);
      const Digest other = {.bits = 1U << (random() % 24)};
      tree.Put(one, random() % 2 == 0 ? one.hook.own : other, Before);
    }

    std::vector<Element*> linked;
    unsigned bits = 0;
    for (Element& element : elements) {
      if (!element.hook.linked()) continue;
      linked.push_back(&element);
      bits |= element.hook.own.bits;
    }
    std::ranges::sort(linked, [](auto* a, auto* b) { return Before(*a, *b); });
    EXPECT_EQ(tree.Elements(), linked);
    if (random() % 3 == 0) {
      EXPECT_EQ(tree.summary().bits, bits);
    }
    if (random() % 8 == 0) Audit(tree.root());
  }
}

TEST(SummaryTreeTest, AChangedElementTakesBackTheMarksAboveIt) {
  std::vector<Element> elements(31);
  Tree tree;
  for (Element& element : elements)
    tree.Put(element, {.bits = 3, .marked = false}, Before);
  tree.root()->hook.below.marked = true;
  // No summary between it and the root changes.
  tree.Put(elements.front(), {.bits = 1, .marked = false}, Before);
  EXPECT_FALSE(tree.summary().marked);
}

}  // namespace

}  // namespace berth
