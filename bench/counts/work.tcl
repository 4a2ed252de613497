proc fib {n} { expr {$n < 2 ? $n : [fib [expr {$n - 1}]] + [fib [expr {$n - 2}]]} }
set words [split "the quick brown fox jumps over the lazy dog" " "]
foreach word $words { dict incr seen $word }
puts [lsort [dict keys $seen]]
for {set i 0} {$i < 6} {incr i} { lappend row [format %03d [fib $i]] }
puts [string map {0 o} [join $row ,]]
regsub -all {(\w+) (\w+)} $words {\2 \1} swapped
switch -glob $swapped { quick* { puts [string toupper [lrange $swapped 0 2]] } }
if {[catch {error "no $i"} message]} { puts [subst {caught $message}] }
scan "12 3.5" "%d %f" whole part
while {$whole > 0} { incr whole -5; append trail [expr {$whole * $part}] " " }
puts [lsearch $trail 7.0]
