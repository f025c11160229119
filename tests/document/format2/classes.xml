<?xml version="1.0" encoding="UTF-8"?>
<root xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="churn.xsd">
  <treexml-model version="2" relation="churn" target="left" missing="stop" algorithm="compact" a-later-setting="7" note="agreed &amp; signed">
    <attribute name="email" type="nominal"/>
    <attribute name="plan" type="nominal" ordered="true" frequencies="10 6 4" unknown="0.5"><value>basic</value><value>plus</value><value>pro</value></attribute>
    <attribute name="spend" type="numeric" notation="decimal-comma" missing-marks="-999 no_x0020_data" quantiles="0 10 20.5 1500 9000" frequencies="1 4 5 5 5"/>
    <attribute name="joined" type="date" notation="month-first" quantiles="2020-01-01T00:00:00Z 2021-01-01T00:00:00Z 2022-01-01T00:00:00Z 2023-01-01T00:00:00Z 2026-01-01T00:00:00Z" frequencies="1 4 5 5 5"/>
    <attribute name="calls at" type="numeric" notation="clock" unit="seconds"/>
    <attribute name="left" type="nominal" labels="integer"><value>0</value><value>1</value></attribute>
    <cost actual="1" predicted="0">3</cost>
  </treexml-model>
  <plan value="basic" note="most of them">
    <spend lt="1500" missing="true" counts="6 2" p="0.7 0.3">1</spend>
    <spend ge="1500" counts="2 0">0</spend>
  </plan>
  <plan in="plus pro">
    <joined le="2024-03-01T00:00:00Z" counts="3 1">1</joined>
    <joined gt="2024-03-01T00:00:00Z" counts="6 0">0</joined>
  </plan>
</root>
