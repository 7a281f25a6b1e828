databaseChangeLog:
  - changeSet:
      id: 1
      author: test
      changes:
        - createTable: {tableName: item, columns: [{column: {name: id, type: int}}]}
