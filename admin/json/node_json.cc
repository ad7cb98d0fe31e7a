#include <string>
#include <utility>
#include <vector>

#include "admin/json/cluster_json.h"
#include "admin/json/units.h"

namespace berth {

JsonObject NodeJson(const NodeView& node) {
  std::vector<JsonObject> own;
  std::vector<JsonObject> foreign;
  for (const AllocationView& allocation : node.allocations) {
    if (allocation.foreign == Foreign::kNo) {
      own.push_back(AllocationJson(allocation));
    } else {
      foreign.push_back(ForeignAllocationJson(allocation));
    }
  }
  JsonObject json;
  json.Always("nodeID", node.id);
  if (const std::string* host = FindTag(node.attributes, "si/hostname")) {
    json.Set("hostName", *host);
  }
  if (const std::string* rack = FindTag(node.attributes, "si/rackname")) {
    json.Set("rackName", *rack);
  }
  json.Set("attributes", node.attributes);
  json.Set("capacity", node.capacity);
  json.Set("allocated", node.allocated);
  json.Set("occupied", node.occupied);
  json.Set("available", node.available);
  json.Set("utilized", Percentages(node.allocated, node.capacity));
  std::vector<JsonObject> devices;
  for (const DevicesView& of_type : node.devices) {
    JsonObject& one = devices.emplace_back();
    one.Always("type", of_type.type);
    one.Always("each", of_type.each);
    one.Always("available", of_type.available);
  }
  json.Set("devices", std::move(devices));
  std::vector<JsonObject> domain;
  for (const auto& [level, value] : node.domain) {
    domain.emplace_back().Always("level", level);
    domain.back().Always("value", value);
  }
  json.Set("domain", std::move(domain));
  json.Set("allocations", std::move(own));
  json.Set("foreignAllocations", std::move(foreign));
  json.Always("schedulable", node.schedulable);
  json.Always("isReserved", !node.reservations.empty());
  json.Set("reservations", node.reservations);
  json.Set("reservedFor", node.reserved_for);
  json.Set("cordon", node.cordon);
  return json;
}

JsonObject NodeJson(const BriefNodeView& brief) {
  JsonObject json = NodeJson(brief.node);
  json.Always("allocationCount", brief.allocations);
  json.Set("foreignAllocationCount", brief.foreign_allocations);
  return json;
}

}  // namespace berth
