#ifndef BERTH_SCHEDULER_INDEX_SUMMARY_TREE_H_
#define BERTH_SCHEDULER_INDEX_SUMMARY_TREE_H_

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace berth {

// What an element needs to be in a SummaryTree, as its member `hook`.
template <typename T, typename Summary>
struct TreeHook {
  // What is known of `below`.
  enum class State : uint8_t {
    kCurrent,
    // It is right unless one further down turns out to have changed.
    kSuspect,
    // The same, but for marks that one further down may void.
    kOvermarked,
    kStale,
  };

  T* left = nullptr;
  T* right = nullptr;
  T* parent = nullptr;
  // 0 while the element is in no tree.
  int height = 0;
  State state = State::kCurrent;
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
// A change only notes which summaries it outdates, and the next to read them
// works them out. So a user that mostly takes first() pays for the order alone.
//
// `Summary` has Merge(), CanBeMarked() and ==, and its default is that of
// nothing. Searches that mark or rank are written by the users, from root() and
// the hooks.
//
// A search may mark the summary of a subtree with what it has found out about
// it. Merging a summary must take back any mark that it voids.
template <typename T, typename Summary>
class SummaryTree {
 public:
  SummaryTree() = default;
  SummaryTree(const SummaryTree&) = delete;
  SummaryTree& operator=(const SummaryTree&) = delete;

  bool empty() const { return root_ == nullptr; }
  T* first() const { return first_; }
  static T* Next(T& element) { return Neighbour(&element, kRight, kLeft); }

  // The hooks' summaries hold from this call until the next change.
  T* root() const {
    if (!empty() && root_->hook.state != State::kCurrent) Update(*root_);
    knows_summary_ = true;
    return root_;
  }
  // Of all elements. Valid until the next change.
  const Summary& summary() const {
    if (!empty()) return (knows_summary_ ? root_ : root())->hook.below;
    static const Summary kOfNothing;
    return kOfNothing;
  }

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
    return AllBelow(root(), wanted, visit);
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
    Hook& hook = element.hook;
    const bool same = hook.linked() && hook.own == own;
    if (!same) {
      hook.own = own;
      knows_summary_ = false;
    }
    if (hook.linked() && InOrder(element, less)) {
      if (!same) NoteArrival(element);
      return;
    }
    const T* top = root_;
    if (hook.linked()) Unlink(element);
    Insert(element, less);
    // Another order leaves the summary of all as it is.
    if (knows_summary_ && root_ != top) root_->hook.below = top->hook.below;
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
    knows_summary_ = false;
    for (T* element : elements) Insert(*element, less);
  }

  // Calls `change` on every element, which may alter its own summary but not
  // its key, and summarizes anew. Linear.
  template <typename Change>
  void ChangeAll(const Change& change) {
    for (T* at = first(); at != nullptr; at = Next(*at)) {
      change(*at);
      at->hook.state = State::kStale;
    }
    knows_summary_ = false;
  }

  // Compares no keys, so the element's key may already have changed.
  void Erase(T& element) {
    Unlink(element);
    knows_summary_ = false;
  }

 private:
  using Hook = TreeHook<T, Summary>;
  using State = typename Hook::State;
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

  // All that is above an element which is not current is not current either.
  static void Outdate(T* at) {
    if (at == nullptr) return;
    at->hook.state = State::kStale;
    while ((at = at->hook.parent) != nullptr &&
           at->hook.state == State::kCurrent)
      at->hook.state = State::kSuspect;
  }

  // For an element that is new in its place, or has a new summary.
  static void NoteArrival(T& element) {
    Outdate(&element);
    if (!element.hook.own.CanBeMarked()) return;
    for (T* at = element.hook.parent; at != nullptr; at = at->hook.parent)
      at->hook.state = std::max(at->hook.state, State::kOvermarked);
  }

  // Makes all summaries from `at` down current. Returns whether that of `at`
  // has changed in more than the marks that those above it lose too.
  static bool Update(T& at) {
    Hook& hook = at.hook;
    const State state = std::exchange(hook.state, State::kCurrent);
    bool stale = state == State::kStale;
    for (T* child : {hook.left, hook.right}) {
      if (child == nullptr || child->hook.state == State::kCurrent) continue;
      if (Update(*child)) {
        stale = true;
      } else if (state == State::kOvermarked) {
        hook.below.Merge(child->hook.below);
      }
    }
    if (!stale) return false;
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
    NoteArrival(element);
    Outdate(parent);
    Rebalance(parent);
  }

  void Unlink(T& element) {
    if (&element == first_) first_ = Next(element);
    Hook& hook = element.hook;
    T* lowest_changed = hook.parent;
    if (hook.left == nullptr || hook.right == nullptr) {
      Replace(element, hook.left != nullptr ? hook.left : hook.right);
    } else {
      T* next = Farthest(hook.right, kLeft);
      lowest_changed = next;
      if (next != hook.right) {
        lowest_changed = next->hook.parent;
        Replace(*next, next->hook.right);
        Link(*next, kRight, hook.right);
      }
      Link(*next, kLeft, hook.left);
      Replace(element, next);
      next->hook.height = hook.height;
      Outdate(hook.parent);
      Outdate(next);
    }
    hook.height = 0;
    Outdate(lowest_changed);
    Rebalance(lowest_changed);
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
    for (T* moved : {&at, child}) {
      Hook& hook = moved->hook;
      hook.height = 1 + std::max(Height(hook.left), Height(hook.right));
      hook.state = State::kStale;
    }
    Outdate(child->hook.parent);
    return child;
  }

  // Restores balance and heights from `at` up, for as long as they change.
  void Rebalance(T* at) {
    for (; at != nullptr; at = at->hook.parent) {
      const int left = Height(at->hook.left);
      const int right = Height(at->hook.right);
      const int lean = left - right;
      if (lean >= -1 && lean <= 1) {
        const int height = 1 + std::max(left, right);
        if (std::exchange(at->hook.height, height) == height) return;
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
  // Whether the summary at the root is right, whatever its state says.
  mutable bool knows_summary_ = false;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_INDEX_SUMMARY_TREE_H_
