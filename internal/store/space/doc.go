// Package space asks the system how much room a disk has.
package space
