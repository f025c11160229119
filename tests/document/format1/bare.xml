<?xml version="1.0" encoding="UTF-8"?>
<root>
  <outlook value="sunny">
    <humidity le="75">yes</humidity>
    <humidity gt="75">no</humidity>
  </outlook>
  <outlook in="overcast foggy">yes</outlook>
  <outlook value="rainy">no</outlook>
</root>
