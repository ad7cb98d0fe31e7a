#include "cli/demo/books.h"

#include <boost/json/value.hpp>
#include <initializer_list>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/http_client.h"
#include "cli/json_view.h"

namespace berth {
namespace {

using Fields = std::initializer_list<const char*>;

Books::Entry ReadEntry(JsonView object, Fields resources, Fields texts) {
  Books::Entry entry;
  for (const char* field : resources) {
    for (const auto& [type, amount] : object[field].Members()) {
      if (amount.Number() == 0) continue;
      entry.amounts[absl::StrCat(field, ".", type)] = amount.Number();
    }
  }
  for (const char* field : texts) entry.facts[field] = object[field].Text();
  return entry;
}

void ReadQueues(JsonView queue, Books& books) {
  books.queues[queue["queuename"].Text()] =
      ReadEntry(queue,
                {"allocatedResource", "pendingResource", "guaranteedResource",
                 "maxResource"},
                {"status"});
  for (const JsonView child : queue["children"].List()) {
    ReadQueues(child, books);
  }
}

void ReadNodes(JsonView nodes, Books& books) {
  for (const JsonView node : nodes.List()) {
    Books::Entry& entry = books.nodes[node["nodeID"].Text()];
    entry =
        ReadEntry(node, {"capacity", "allocated", "occupied", "available"}, {});
    entry.facts["schedulable"] = node["schedulable"].Flag() ? "yes" : "no";
    for (const char* list : {"allocations", "foreignAllocations"}) {
      for (const JsonView allocation : node[list].List()) {
        books.allocations[absl::StrCat(allocation["applicationId"].Text(), "/",
                                       allocation["allocationKey"].Text())] =
            ReadEntry(allocation, {"resource"}, {"nodeId"});
      }
    }
  }
}

void ReadApplications(JsonView applications, Books& books) {
  for (const JsonView application : applications.List()) {
    books.applications[application["applicationID"].Text()] =
        ReadEntry(application, {"usedResource", "pendingResource"},
                  {"queueName", "user", "applicationState"});
  }
}

std::string Describe(const Books::Section& section, const std::string& name) {
  const auto found = section.find(name);
  if (found == section.end()) return "absent";
  const auto pairs = absl::PairFormatter("=");
  return absl::StrCat("{", absl::StrJoin(found->second.facts, " ", pairs), " ",
                      absl::StrJoin(found->second.amounts, " ", pairs), "}");
}

}  // namespace

absl::StatusOr<Books> ReadBooks(const std::string& http) {
  constexpr std::pair<const char*, void (*)(JsonView, Books&)> kRoutes[] = {
      {"nodes", ReadNodes},
      {"queues", ReadQueues},
      {"applications/active", ReadApplications}};
  const HttpClient client({.server = http});
  Books books;
  for (const auto& [route, read] : kRoutes) {
    const absl::StatusOr<boost::json::value> body =
        client.Fetch(absl::StrCat("/ws/v1/partition/default/", route));
    if (!body.ok()) return body.status();
    read(JsonView(*body), books);
  }
  return books;
}

std::optional<std::string> FindDifference(const Books& before,
                                          const Books& after) {
  constexpr std::pair<const char*, Books::Section Books::*> kSections[] = {
      {"allocation", &Books::allocations},
      {"application", &Books::applications},
      {"node", &Books::nodes},
      {"queue", &Books::queues}};
  for (const auto& [kind, section] : kSections) {
    for (const Books* books : {&before, &after}) {
      for (const auto& [name, entry] : books->*section) {
        const std::string was = Describe(before.*section, name);
        const std::string is = Describe(after.*section, name);
        if (was == is) continue;
        return absl::StrCat(kind, " ", name, " was ", was, " and is ", is);
      }
    }
  }
  return std::nullopt;
}

}  // namespace berth
