pools:
  - {name: hive, quota: 40, projectCap: 10}
  - {name: matlab, quota: 2}
