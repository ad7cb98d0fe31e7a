#ifndef BERTH_SCHEDULER_INDEX_SUMMARY_TREE_H_
#define BERTH_SCHEDULER_INDEX_SUMMARY_TREE_H_

#include <algorithm>
#include <utility>
#include <vector>

namespace berth {

// What an element needs to be in a SummaryTree, as its member `hook`.
template <typename T, typename Summary>
struct TreeHook {
  T* left = nullptr;
  T* right = nullptr;
  T* parent = nullptr;
  // 0 while the element is in no tree.
  int height = 0;
  // Of the element and both of its subtrees.
  Summary below;
  // Of the element alone.
  Summary own;

  bool linked() const { return height > 0; }
};

// An ordered set in which every subtree carries a summary of its elements, so
// that a search can skip whole subtrees. An intrusive AVL tree: it owns and
// allocates nothing, and each change takes logarithmic time.
//
// `Summary` has Merge(), Covers(), CanBeMarked() and ==, and its default is
// that of nothing. Searches that mark or rank are written by the users, from
// root() and the hooks.
//
// A search may mark the summary of a subtree with what it has found out about
// it. Merging an element's own summary must take back any mark that it voids.
template <typename T, typename Summary>
class SummaryTree {
 public:
  SummaryTree() = default;
  SummaryTree(const SummaryTree&) = delete;
  SummaryTree& operator=(const SummaryTree&) = delete;

  bool empty() const { return root_ == nullptr; }
  T* root() const { return root_; }
  T* first() const { return first_; }
  static T* Next(T& element) { return Neighbour(&element, kRight, kLeft); }
  Summary summary() const { return empty() ? Summary() : root_->hook.below; }

  // All elements, in order.
  std::vector<T*> Elements() const {
    std::vector<T*> elements;
    for (T* at = first(); at != nullptr; at = Next(*at)) elements.push_back(at);
    return elements;
  }

  // Calls `visit`, in order and for as long as it returns true, on the elements
  // whose summary `wanted` accepts. That must also accept any summary which
  // includes one of those. Returns whether `visit` always returned true.
  template <typename Wanted, typename Visit>
  bool AllWhere(const Wanted& wanted, const Visit& visit) const {
    return AllBelow(root_, wanted, visit);
  }
  // The first such element, or null.
  template <typename Wanted>
  T* FirstWhere(const Wanted& wanted) const {
    T* found = nullptr;
    AllWhere(wanted, [&](T& element) {
      found = &element;
      return false;
    });
    return found;
  }

  // Inserts `element` with the summary `own`, or moves it to where it now
  // belongs. No other element's key may have changed since it was put.
  template <typename Less>
  void Put(T& element, const Summary& own, const Less& less) {
    if (element.hook.linked()) {
      if (InOrder(element, less)) return Resummarize(element, own);
      Erase(element);
    }
    element.hook.own = own;
    Insert(element, less);
  }

  // For an element whose key has not changed.
  void Resummarize(T& element, const Summary& own) {
    if (element.hook.own == own) return;
    element.hook.own = own;
    T* at = &element;
    while (at != nullptr && Revise(*at)) at = at->hook.parent;
    if (own.CanBeMarked()) Spread(own, at);
  }

  // Calls `change` on every element, which may alter its key, and restores the
  // order. That is one pass if the order has held.
  template <typename Change, typename Less>
  void Rekey(const Change& change, const Less& less) {
    bool in_order = true;
    const T* previous = nullptr;
    for (T* at = first(); at != nullptr; previous = at, at = Next(*at)) {
      change(*at);
      in_order = in_order && (previous == nullptr || less(*previous, *at));
    }
    if (in_order) return;
    const std::vector<T*> elements = Elements();
    root_ = first_ = nullptr;
    for (T* element : elements) Insert(*element, less);
  }

  // Calls `change` on every element, which may alter its own summary but not
  // its key, and summarizes anew. Linear.
  template <typename Change>
  void ChangeAll(const Change& change) {
    ChangeBelow(root_, change);
  }

  // Compares no keys, so the element's key may already have changed.
  void Erase(T& element) {
    if (&element == first_) first_ = Next(element);
    Hook& hook = element.hook;
    T* lowest_changed = hook.parent;
    T* next = nullptr;
    if (hook.left == nullptr || hook.right == nullptr) {
      Replace(element, hook.left != nullptr ? hook.left : hook.right);
    } else {
      next = Farthest(hook.right, kLeft);
      lowest_changed = next;
      if (next != hook.right) {
        lowest_changed = next->hook.parent;
        Replace(*next, next->hook.right);
        Link(*next, kRight, hook.right);
      }
      Link(*next, kLeft, hook.left);
      Replace(element, next);
      next->hook.height = hook.height;
      next->hook.below = hook.below;
    }
    hook.height = 0;
    Retrace(lowest_changed, /*stale=*/true, next);
  }

 private:
  using Hook = TreeHook<T, Summary>;
  using Side = T* Hook::*;
  static constexpr Side kLeft = &Hook::left;
  static constexpr Side kRight = &Hook::right;

  static int Height(const T* at) { return at == nullptr ? 0 : at->hook.height; }

  static T* Farthest(T* at, Side side) {
    while (at->hook.*side != nullptr) at = at->hook.*side;
    return at;
  }

  static T* Neighbour(T* at, Side side, Side opposite) {
    if (at->hook.*side != nullptr) return Farthest(at->hook.*side, opposite);
    while (at->hook.parent != nullptr && at->hook.parent->hook.*side == at) {
      at = at->hook.parent;
    }
    return at->hook.parent;
  }

  template <typename Less>
  bool InOrder(T& element, const Less& less) const {
    const T* next = Next(element);
    if (next != nullptr && !less(element, *next)) return false;
    return &element == first_ ||
           less(*Neighbour(&element, kLeft, kRight), element);
  }

  static void Link(T& parent, Side side, T* child) {
    parent.hook.*side = child;
    if (child != nullptr) child->hook.parent = &parent;
  }

  static void Summarize(T& at) {
    Hook& hook = at.hook;
    hook.height = 1 + std::max(Height(hook.left), Height(hook.right));
    hook.below = hook.own;
    if (hook.left != nullptr) hook.below.Merge(hook.left->hook.below);
    if (hook.right != nullptr) hook.below.Merge(hook.right->hook.below);
  }

  // Merges `own` into the summaries from `at` up. One that covers it has only
  // such above it, though these may have marks to take back.
  static void Spread(const Summary& own, T* at) {
    const bool voids_marks = own.CanBeMarked();
    for (; at != nullptr && (voids_marks || !at->hook.below.Covers(own));
         at = at->hook.parent)
      at->hook.below.Merge(own);
  }

  // Summarizes anew but for the height. Returns whether that changed anything.
  static bool Revise(T& at) {
    Hook& hook = at.hook;
    Summary below = hook.own;
    if (hook.left != nullptr) below.Merge(hook.left->hook.below);
    if (hook.right != nullptr) below.Merge(hook.right->hook.below);
    if (below == hook.below) return false;
    hook.below = below;
    return true;
  }

  template <typename Wanted, typename Visit>
  static bool AllBelow(T* at, const Wanted& wanted, const Visit& visit) {
    for (; at != nullptr && wanted(at->hook.below); at = at->hook.right) {
      if (!AllBelow(at->hook.left, wanted, visit) ||
          (wanted(at->hook.own) && !visit(*at)))
        return false;
    }
    return true;
  }

  template <typename Change>
  static void ChangeBelow(T* at, const Change& change) {
    if (at == nullptr) return;
    ChangeBelow(at->hook.left, change);
    ChangeBelow(at->hook.right, change);
    change(*at);
    Summarize(*at);
  }

  template <typename Less>
  void Insert(T& element, const Less& less) {
    T* parent = nullptr;
    T** slot = &root_;
    while (*slot != nullptr) {
      parent = *slot;
      slot = less(element, *parent) ? &parent->hook.left : &parent->hook.right;
    }
    *slot = &element;
    if (first_ == nullptr || slot == &first_->hook.left) first_ = &element;
    element.hook.left = element.hook.right = nullptr;
    element.hook.parent = parent;
    element.hook.height = 1;
    element.hook.below = element.hook.own;
    Spread(element.hook.own, parent);
    Retrace(parent, /*stale=*/false, /*moved=*/nullptr);
  }

  // Hangs `with`, which may be null, where `old` hangs.
  void Replace(T& old, T* with) {
    T* parent = old.hook.parent;
    if (parent != nullptr) {
      Link(*parent, parent->hook.left == &old ? kLeft : kRight, with);
      return;
    }
    root_ = with;
    if (with != nullptr) with->hook.parent = nullptr;
  }

  // Lifts the child on `side` above `at`, and returns it.
  T* Rotate(T& at, Side side, Side opposite) {
    T* child = at.hook.*side;
    Replace(at, child);
    Link(at, side, child->hook.*opposite);
    Link(*child, opposite, &at);
    Summarize(at);
    Summarize(*child);
    return child;
  }

  // Restores balance and heights, and with `stale` summaries, from `at` up
  // for as long as they change. It goes at least as far as `moved`, which
  // has taken the place of another element.
  void Retrace(T* at, bool stale, const T* moved) {
    for (; at != nullptr; at = at->hook.parent) {
      if (at == moved) {
        stale = true;
        moved = nullptr;
      }
      const int left = Height(at->hook.left);
      const int right = Height(at->hook.right);
      const int lean = left - right;
      if (lean >= -1 && lean <= 1) {
        const int height = 1 + std::max(left, right);
        const bool same_height =
            std::exchange(at->hook.height, height) == height;
        stale = stale && Revise(*at);
        if (same_height && !stale && moved == nullptr) return;
        continue;
      }
      const Side heavy = lean > 0 ? kLeft : kRight;
      const Side light = lean > 0 ? kRight : kLeft;
      T& child = *(at->hook.*heavy);
      if (Height(child.hook.*light) > Height(child.hook.*heavy)) {
        Rotate(child, light, heavy);
      }
      at = Rotate(*at, heavy, light);
    }
  }

  T* root_ = nullptr;
  T* first_ = nullptr;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_INDEX_SUMMARY_TREE_H_
