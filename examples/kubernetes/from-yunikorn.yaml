# Values for the Helm chart, to take over YuniKorn's pods and ConfigMaps. Install it in YuniKorn's namespace.
schedulerNames: [berth, yunikorn]
configMaps: [yunikorn-defaults, yunikorn-configs]
