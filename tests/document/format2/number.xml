<?xml version="1.0" encoding="UTF-8"?>
<root>
  <treexml-model version="2" target="price" algorithm="compact">
    <attribute name="rooms" type="numeric"/>
    <attribute name="price" type="numeric"/>
  </treexml-model>
  <rooms le="6.5" counts="30" sd="6.35">19.93</rooms>
  <rooms gt="6.5" counts="10" sd="0">-4</rooms>
</root>
