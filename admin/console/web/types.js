// What the console reads of the REST API, which omits empty fields. Times are Unix nanoseconds.

/**
 * @typedef {Record<string, number>} Resource
 *
 * @typedef {object} Partition
 * @property {string} clusterId
 * @property {string} name
 * @property {{capacity?: Resource, usedCapacity?: Resource}} capacity
 * @property {number} [totalNodes]
 * @property {number} [totalContainers]
 * @property {Record<string, number>} [applications]
 *
 * @typedef {object} Queue
 * @property {string} queuename
 * @property {string} [status]
 * @property {boolean} isManaged
 * @property {Queue[]} [children]
 * @property {Resource} [maxResource]
 * @property {Resource} [guaranteedResource]
 * @property {Resource} [allocatedResource]
 * @property {Resource} [pendingResource]
 * @property {number} [runningApps]
 * @property {number} [maxRunningApps]
 * @property {string} [sortingPolicy]
 * @property {boolean} preemptionEnabled
 * @property {string} [preemptionDelay]
 * @property {Record<string, string>} [properties]
 * @property {string} [pause] Who paused it, or a queue above it, and why.
 * @property {Limit[]} [userLimits]
 * @property {Limit[]} [groupLimits]
 *
 * @typedef {{name: string, maxResources?: Resource, maxApplications?: number}} Limit
 *
 * @typedef {object} Allocation
 * @property {string} allocationKey
 * @property {string} [applicationId]
 * @property {string} [nodeId]
 * @property {Resource} [resource]
 *
 * @typedef {object} Application
 * @property {string} applicationID
 * @property {string} queueName
 * @property {string} applicationState
 * @property {string} [user]
 * @property {Resource} [usedResource]
 * @property {Resource} [maxUsedResource]
 * @property {Resource} [pendingResource]
 * @property {number} submissionTime
 * @property {{time: number, applicationState: string}[]} [stateLog]
 * @property {string} [rejectedMessage]
 * @property {string[]} [controls] What administrators have done to it.
 * @property {Allocation[]} [allocations]
 * @property {number} [allocationCount]
 * @property {number} [pendingCount]
 * @property {string} [waitReason]
 * @property {number} [ahead]
 * @property {number} [expectedStartSeconds]
 * @property {string} [expectedStartBasis]
 *
 * @typedef {object} Wait
 * @property {string} code
 * @property {string} message
 * @property {string} [remedy]
 * @property {number} [count]
 * @property {Resource} [resource]
 * @property {number} [since]
 * @property {number} [ahead]
 * @property {number} [expectedStartSeconds]
 * @property {string} [expectedStartBasis]
 *
 * @typedef {{waits?: Wait[], moreWaits?: number}} Explanation
 *
 * @typedef {object} ClusterNode
 * @property {string} nodeID
 * @property {Record<string, string>} [attributes]
 * @property {Resource} [capacity]
 * @property {Resource} [allocated]
 * @property {Resource} [occupied]
 * @property {boolean} schedulable
 * @property {boolean} isReserved
 * @property {string[]} [reservedFor] Applications, once for each ask.
 * @property {string} [cordon] Who cordoned it, and why.
 * @property {Allocation[]} [allocations]
 * @property {Allocation[]} [foreignAllocations]
 * @property {number} [allocationCount]
 * @property {Devices[]} [devices]
 * @property {{level: string, value: string}[]} [domain] Widest first.
 *
 * @typedef {object} Devices Those of one type.
 * @property {string} type
 * @property {number} each The capacity of one.
 * @property {number[]} available
 *
 * @typedef {object} Run An application in the history.
 * @property {string} applicationID
 * @property {string} queueName
 * @property {string} [user]
 * @property {string} state
 * @property {string} [reason]
 * @property {number} submitted
 * @property {number} [ended]
 * @property {number} [longestWaitSeconds]
 * @property {Resource} [peak]
 * @property {Resource} [resource_seconds]
 * @property {{time: number, applicationState: string}[]} [stateLog]
 * @property {number} [preemptionCount]
 * @property {{time: number, allocationKey: string, forQueue: string, forApplication?: string}[]}
 *   [preemptions]
 *
 * @typedef {object} EventRecord
 * @property {number} id
 * @property {string} partition
 * @property {number} [type]
 * @property {string} [objectID]
 * @property {string} [referenceID]
 * @property {number} [eventChangeType]
 * @property {number} [eventChangeDetail]
 * @property {string} [message]
 * @property {number} timestampNano
 * @property {{resources?: Record<string, {value?: number}>}} [resource]
 */

/**
 * One tab of the console, made anew for each visit and each partition.
 * @typedef {object} View
 * @property {HTMLElement} root
 * @property {() => Promise<unknown>} load Reads from the server and draws.
 * @property {() => void} draw Follows a change of the address, from what is already loaded.
 * @property {() => string} [query] What of the address the server is asked. A change loads anew.
 */

export {};
