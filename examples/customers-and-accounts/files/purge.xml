<?xml version="1.0"?>
<manifest>
  <processType>CustomerPurge</processType>
  <totalRecordCount>1</totalRecordCount>
  <files>
    <file><name>purge.csv</name><size>17</size><recordCount>1</recordCount></file>
  </files>
</manifest>
