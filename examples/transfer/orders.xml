<?xml version="1.0"?>
<manifest>
  <processType>OrderIngest</processType>
  <totalRecordCount>5</totalRecordCount>
  <files>
    <file><name>orders.csv</name><size>177</size><recordCount>5</recordCount></file>
  </files>
</manifest>
