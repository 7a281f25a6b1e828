Feature: Stock
  Scenario: A sale
    Given 5 bolts
    Then 5 are in stock
